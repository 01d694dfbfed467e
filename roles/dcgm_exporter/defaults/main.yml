---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
gpuops_dcgm_exporter_state: "present"
gpuops_dcgm_exporter_method: "container"
# gpuops_dcgm_exporter_version:
gpuops_dcgm_exporter_image: "nvcr.io/nvidia/k8s/dcgm-exporter:{version}-{variant}"
# gpuops_dcgm_exporter_counters:
