---
sssd_packages: [sssd-ldap, libnss-sss, libpam-sss, ldap-utils]
