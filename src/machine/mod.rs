//! Topology, pinning, the memory budget and calibration.
