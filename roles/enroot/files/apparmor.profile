# Managed by gpuops.slurm; edits are overwritten. Lets enroot, and nothing else, make user namespaces.
abi <abi/4.0>,

profile gpuops-enroot /usr/bin/enroot-nsenter flags=(unconfined) {
  userns,
}
