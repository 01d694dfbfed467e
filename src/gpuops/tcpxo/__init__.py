"""GPUDirect-TCPXO on Google's A3 Mega nodes."""
