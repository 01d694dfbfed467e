---
lab_profile: fabric
