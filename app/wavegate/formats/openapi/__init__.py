"""A CRD's schema, as Kubernetes' Go validator reads it. That is JSON Schema draft 4, with habits of its own."""
