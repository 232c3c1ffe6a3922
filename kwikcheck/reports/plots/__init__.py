"""Figures. Each draws on a canvas that it is handed, so that only `canvas` imports matplotlib."""
