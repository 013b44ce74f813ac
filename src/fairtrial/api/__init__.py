"""The public functions: wiring between the layers."""
