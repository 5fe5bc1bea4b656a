"""`wavegate readiness`: what each operator needs for an upgrade of OpenShift."""
