---
accounting_packages: [mariadb-server]
accounting_client_packages: [mariadb-client]
accounting_tuning_file: /etc/mysql/mariadb.conf.d/60-gpuops.cnf
