"""Runs emitted Fabric and Data Factory JSON, as Microsoft's documentation describes the services.

It knows nothing of mdpc. docs/evidence.md lists what it assumes where the documentation is silent.
"""
