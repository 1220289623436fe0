"""The paper's system: UBM, i-vectors, PLDA and calibrated clustering."""
