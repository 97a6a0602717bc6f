"""The answerers, how a region is put to them, and calibration."""
