apiVersion: v1
kind: Namespace
metadata:
  name: widgets
  annotations:
    # The sync writes this after the hook has read the one before. Keep it equal to source/channels/stable.
    example.com/version: 1.4.0
