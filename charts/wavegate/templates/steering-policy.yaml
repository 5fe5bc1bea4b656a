{{- /* No hook, as it must stand for as long as any hook's account has its rights. */}}
{{- if .Values.steeringPolicy }}
{{ .Files.Get "steering-policy.yaml" }}
{{- end }}
