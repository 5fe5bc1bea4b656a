{{/*
A hook is a dict: root, name, component, settings, helm (its events), argo (its phase), and either a wave for all its
objects or none, in which case each object's weight is its wave.
*/}}

{{/* At most 63 characters. One that had to be changed ends in a hash, so that it stays distinct. */}}
{{- define "wavegate.name" -}}
  {{- $name := printf "%s-%s-%s" .root.Release.Name .root.Chart.Name .suffix -}}
  {{- if regexMatch "^[-a-z0-9]{1,63}$" $name -}}
    {{- $name -}}
  {{- else -}}
    {{- regexReplaceAll "[^a-z0-9]+" (lower $name) "-" | trunc 54 | trimSuffix "-" }}-{{ sha256sum $name | trunc 8 -}}
  {{- end -}}
{{- end -}}

{{- define "wavegate.labels" -}}
app.kubernetes.io/name: wavegate
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
app.kubernetes.io/component: {{ .component }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end -}}

{{/*
Argo CD prefers its own phase and wave to Helm's, but adds the two delete policies up, so they must say the same.
When a Job fails, Helm removes the objects before it by hook-succeeded, and Argo CD by hook-failed.
*/}}
{{- define "wavegate.annotations" -}}
helm.sh/hook: {{ .hook.helm }}
helm.sh/hook-weight: {{ quote .weight }}
helm.sh/hook-delete-policy: before-hook-creation{{ if not .kept }},hook-succeeded,hook-failed{{ end }}
argocd.argoproj.io/hook: {{ .hook.argo }}
argocd.argoproj.io/sync-wave: {{ hasKey .hook "wave" | ternary .hook.wave .weight | int | quote }}
argocd.argoproj.io/hook-delete-policy: BeforeHookCreation{{ if not .kept }},HookSucceeded,HookFailed{{ end }}
{{- end -}}

{{- define "wavegate.metadata" -}}
metadata:
  name: {{ .name | default .hook.name | quote }}
  {{- if ne .namespace "*" }}
  namespace: {{ quote .namespace }}
  {{- end }}
  labels:
    {{- include "wavegate.labels" .hook | nindent 4 }}
  annotations:
    {{- include "wavegate.annotations" . | nindent 4 }}
{{- end -}}

{{/* The metadata of a role or a binding called `name` in `namespace`. */}}
{{- define "wavegate.grantMetadata" -}}
  {{- $home := .hook.root.Release.Namespace -}}
  {{- /* Helm cleans nothing up if it cannot create a hook, so those whose namespace may be missing go first. */ -}}
  {{- $weight := has .namespace (list $home "*") | ternary -6 -7 -}}
  {{- include "wavegate.metadata" (dict "hook" .hook "name" (include "wavegate.grantName" .) "namespace" .namespace "weight" $weight) -}}
{{- end -}}

{{/* Releases of one name in two namespaces must not share a role or a binding. */}}
{{- define "wavegate.grantName" -}}
  {{- $home := .hook.root.Release.Namespace -}}
  {{- eq .namespace $home | ternary .name (printf "%s.%s" .name $home) -}}
{{- end -}}

{{/* Binds the hook's account to `role`, which is of `kind`. */}}
{{- define "wavegate.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ eq .namespace "*" | ternary "ClusterRoleBinding" "RoleBinding" }}
{{ include "wavegate.grantMetadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ quote .role }}
subjects:
  - kind: ServiceAccount
    name: {{ quote .hook.name }}
    namespace: {{ quote .hook.root.Release.Namespace }}
{{- end -}}

{{/* The ServiceAccount, and a role and its binding for each namespace in `grants`. */}}
{{- define "wavegate.account" -}}
{{- $hook := .hook -}}
{{- $home := $hook.root.Release.Namespace -}}
{{- $extra := dict $home $hook.settings.rules "*" $hook.settings.clusterRules }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "wavegate.metadata" (dict "hook" $hook "namespace" $home "weight" -6) }}
{{- range $namespace := keys .grants $extra | uniq | sortAlpha }}
{{- $rules := list }}
{{- range $key, $verbs := get $.grants $namespace | default dict }}
  {{- $target := splitn " " 2 $key }}
  {{- $resource := splitn "." 2 $target._0 }}
  {{- $rule := dict "apiGroups" (list ($resource._1 | default "")) "resources" (list $resource._0) "verbs" $verbs }}
  {{- with $target._1 }}{{ $_ := set $rule "resourceNames" (list .) }}{{ end }}
  {{- $rules = append $rules $rule }}
{{- end }}
{{- with concat $rules (get $extra $namespace | default list) }}
{{- $kind := eq $namespace "*" | ternary "ClusterRole" "Role" }}
{{- $grant := dict "hook" $hook "name" $hook.name "namespace" $namespace "kind" $kind }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "wavegate.grantMetadata" $grant }}
rules:
  {{- toYaml . | nindent 2 }}
{{- include "wavegate.binding" (set $grant "role" (include "wavegate.grantName" $grant)) }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The Job of base.yaml, with what this hook and the values change in it. */}}
{{- define "wavegate.job" -}}
{{- $hook := .hook -}}
{{- $values := $hook.root.Values -}}
{{- $seconds := $hook.settings.timeoutSeconds | default $values.timeoutSeconds | int -}}
{{- $own := $hook.settings.env | default list -}}
{{- $variables := merge (dict "WAVEGATE_TIMEOUT" (printf "%ds" $seconds)) .variables -}}
{{- range $own }}{{ $_ := unset $variables .name }}{{ end -}}
{{- $env := list -}}
{{- range $name, $value := $variables -}}
  {{- if $value }}{{ $env = append $env (dict "name" $name "value" (toString $value)) }}{{ end -}}
{{- end -}}

{{- $job := ($hook.root.Files.Get "base.yaml" | fromYaml).job -}}
{{- /* A second attempt would outlast Helm's patience. */ -}}
{{- $_ := set $job.spec "backoffLimit" 0 -}}
{{- /* wavegate gives up first, and says why. */ -}}
{{- $_ = set $job.spec "activeDeadlineSeconds" (add $seconds 45) -}}
{{- $_ = set $job.spec.template.metadata "labels" (include "wavegate.labels" $hook | fromYaml) -}}

{{- $pod := $job.spec.template.spec -}}
{{- $_ = set $pod "serviceAccountName" $hook.name -}}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" -}}
  {{- with get $values $field }}{{ $_ = set $pod $field . }}{{ end -}}
{{- end -}}

{{- $container := first $pod.containers -}}
{{- $_ = set $container "image" ($hook.settings.image | default $values.image) -}}
{{- if .approves -}}
  {{- $_ = set $job.spec.template.metadata.annotations "wavegate/image" $container.image -}}
  {{- range $container.env }}{{ if .valueFrom }}{{ $env = append $env . }}{{ end }}{{ end -}}
{{- else -}}
  {{- $_ = unset $job.spec.template.metadata "annotations" -}}
{{- end -}}
{{- $_ = set $container "imagePullPolicy" $values.imagePullPolicy -}}
{{- $_ = set $container "command" .command -}}
{{- $_ = set $container "env" (concat $env $own) -}}
{{- $_ = set $container "resources" $values.resources -}}
{{- if .mountsSpec -}}
  {{- $_ = set $container "volumeMounts" (list (dict "name" "preflights" "mountPath" "/preflights" "readOnly" true)) -}}
  {{- $_ = set $pod "volumes" (list (dict "name" "preflights" "secret" (dict "secretName" $hook.name))) -}}
{{- end }}
---
apiVersion: batch/v1
kind: Job
{{ include "wavegate.metadata" (dict "hook" $hook "namespace" $hook.root.Release.Namespace "weight" -5 "kept" true) }}
    helm.sh/hook-output-log-policy: hook-failed,hook-succeeded
    {{- range $key, $value := $job.metadata.annotations }}
    {{- if not (hasPrefix "argocd.argoproj.io/" $key) }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
    {{- end }}
spec:
  {{- toYaml $job.spec | nindent 2 }}
{{- end -}}
