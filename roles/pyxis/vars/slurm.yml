---
pyxis_declarations:
  - when: pyxis
    file: plugstack.conf
    position: 50
    # All hosts share this file. With "required", one whose pyxis is missing or stale could submit nothing at all.
    line: [optional, /usr/local/lib/gpuops/spank_pyxis.so]
