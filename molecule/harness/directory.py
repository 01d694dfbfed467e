"""A real slapd, with TLS from an authority of its own."""

import shlex

from lab.layout import SSH_KEY

ADDRESS, BASE, READER, PASSWORD = "10.77.0.41", "dc=lab,dc=test", "cn=reader,dc=lab,dc=test", "r3ad#;$ only"
USERS = {"ada": 5001, "bob": 5002, "eve": 5003}
GROUPS = {"seers": (6001, ["ada", "bob"]), "guests": (6002, ["eve"])}
CONFIGURATION = f"""
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
attributetype ( 1.3.6.1.4.1.24552.500.1.1.1.13 NAME 'sshPublicKey' SYNTAX 1.3.6.1.4.1.1466.115.121.1.40 )
objectclass ( 1.3.6.1.4.1.24552.500.1.1.2.0 NAME 'ldapPublicKey' AUXILIARY MAY sshPublicKey )
modulepath /usr/lib/ldap
moduleload back_mdb
TLSCertificateFile /srv/ldap/server.pem
TLSCertificateKeyFile /srv/ldap/server.key
database mdb
suffix "{BASE}"
directory /srv/ldap/data
security ssf=64
access to * by dn.exact="gidNumber=0+uidNumber=0,cn=peercred,cn=external,cn=auth" write by users read by anonymous auth
"""
SET_UP = f"""
cd /srv/ldap; mkdir data
new="openssl req -x509 -newkey rsa:2048 -nodes -days 2"
$new -subj /CN=authority -keyout ca.key -out ca.pem
$new -subj /CN=other -keyout other.key -out other.pem
$new -subj /CN=ldap -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \\
  -addext subjectAltName=IP:{ADDRESS} -addext basicConstraints=CA:FALSE
slapadd -f slapd.conf -l entries.ldif
"""


def _entries():
    key = SSH_KEY.with_suffix(".pub").read_text().strip()
    yield f"dn: {BASE}\nobjectClass: dcObject\nobjectClass: organization\ndc: lab\no: lab"
    yield f"dn: {READER}\nobjectClass: person\ncn: reader\nsn: reader\nuserPassword: {PASSWORD}"
    for name, uid in USERS.items():
        classes = "objectClass: account\nobjectClass: posixAccount\nobjectClass: ldapPublicKey"
        ids = f"uid: {name}\ncn: {name}\nuidNumber: {uid}\ngidNumber: {uid}"
        yield f"dn: uid={name},{BASE}\n{classes}\n{ids}\nhomeDirectory: /home/{name}\nsshPublicKey: {key}"
    for name, (gid, members) in GROUPS.items():
        listed = "\n".join(f"memberUid: {member}" for member in members)
        yield f"dn: cn={name},{BASE}\nobjectClass: posixGroup\ncn: {name}\ngidNumber: {gid}\n{listed}"


class Directory:
    def __init__(self, cluster):
        self.server = server = cluster.start_machine("ldap", ADDRESS)
        server.sh("apt-get update -qq")
        server.sh("DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slapd ldap-utils openssl")
        server.write("/srv/ldap/slapd.conf", CONFIGURATION)
        server.write("/srv/ldap/entries.ldif", "\n\n".join(_entries()) + "\n")
        server.sh(f"systemctl disable --now slapd; set -e; {SET_UP}")
        self.start()

    def start(self):
        self.server.sh("systemd-run -u ldap -p Type=forking -G slapd -f /srv/ldap/slapd.conf -h 'ldap:/// ldapi:///'")

    def stop(self):
        self.server.sh("systemctl stop ldap")

    def set_members(self, group, members):
        lines = [f"dn: cn={group},{BASE}", "changetype: modify", "replace: memberUid"]
        change = "\n".join([*lines, *(f"memberUid: {member}" for member in members)])
        self.server.sh(f"echo {shlex.quote(change)} | ldapmodify -Q -Y EXTERNAL -H ldapi:///")
