"""Looks inside a pending plan. `inspector` reads its manifests, and hands them to the table in checks/."""
