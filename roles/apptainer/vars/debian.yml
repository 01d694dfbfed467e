---
apptainer_also_mirror: [fakeroot, uidmap]
