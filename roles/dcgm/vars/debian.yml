---
dcgm_also_mirror: [login, lshw, passwd]
