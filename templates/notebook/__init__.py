"""Publishes the tables that one run has landed. mdpc generates this notebook: do not edit it.

Each load is a list of steps in Spark SQL. Nothing here knows what kind of load they make up.
"""
