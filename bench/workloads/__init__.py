"""Each module here lists its rows of the table in WORKLOADS, and is found by being here."""
