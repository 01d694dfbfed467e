---
tcpxo_suite: gpudirect-tcpxo-apt main
tcpxo_transport_suite: apt-transport-artifact-registry-stable main
tcpxo_transport_key: doc/apt-key.gpg
