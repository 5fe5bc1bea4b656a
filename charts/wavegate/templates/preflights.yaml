{{- $table := .Files.Get "permissions.yaml" | fromYaml }}
{{- /* Under `alias: troubleshoot`, a parent's troubleshoot.preflights arrives as preflights. */}}
{{- $preflights := merge dict (.Values.preflights | default dict) ((.Values.troubleshoot | default dict).preflights | default dict) }}
{{- range $key, $preflight := $preflights }}
{{- if and $preflight (ne (toString $preflight.enabled) "false") }}
{{- if not (or $preflight.analyzers $preflight.collectors) }}
  {{- fail (printf "preflight %s has no analyzers and no collectors, so it would check nothing" $key) }}
{{- end }}
{{- $name := include "wavegate.name" (dict "root" $ "suffix" (printf "preflight-%s" $key)) }}
{{- $hook := dict "root" $ "name" $name "component" "preflight" "settings" $preflight "helm" "pre-install,pre-upgrade" "argo" "PreSync" }}
{{- $to := dict "grants" dict "home" $.Release.Namespace "table" $table }}
{{- include "wavegate.grantPreflight" (dict "to" $to "preflight" $preflight) }}
{{- include "wavegate.account" (dict "hook" $hook "grants" $to.grants) }}
{{- $spec := dict "apiVersion" "troubleshoot.sh/v1beta2" "kind" "Preflight" "metadata" (dict "name" $key) "spec" (pick $preflight "collectors" "analyzers") }}
---
apiVersion: v1
kind: Secret
{{ include "wavegate.metadata" (dict "hook" $hook "namespace" $.Release.Namespace "weight" -6) }}
data:
  {{- /* Encoded, as Helm edits its own output. toYaml drops a final line break, which may be the last value's. */}}
  preflight.yaml: {{ toYaml $spec | printf "%s\n" | b64enc }}
{{- $command := list "preflight" "/preflights/preflight.yaml" }}
{{- include "wavegate.job" (dict "hook" $hook "command" $command "variables" (dict "WAVEGATE_ALLOW_WARNINGS" $preflight.allowWarnings) "mountsSpec" true) }}
{{- end }}
{{- end }}
