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
{{- /* Releases of one name in two namespaces must not share a role. */}}
{{- $name := eq $namespace $home | ternary $hook.name (printf "%s.%s" $hook.name $home) }}
{{- /* Helm cleans nothing up if it cannot create a hook, so those whose namespace may be missing go first. */}}
{{- $weight := has $namespace (list $home "*") | ternary -6 -7 }}
{{- $metadata := include "wavegate.metadata" (dict "hook" $hook "name" $name "namespace" $namespace "weight" $weight) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- toYaml . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $hook.name }}
    namespace: {{ quote $home }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "wavegate.job" -}}
{{- $hook := .hook -}}
{{- $values := $hook.root.Values -}}
{{- $seconds := $hook.settings.timeoutSeconds | default $values.timeoutSeconds | int -}}
{{- $own := $hook.settings.env | default list -}}
{{- $variables := merge (dict "WAVEGATE_TIMEOUT" (printf "%ds" $seconds)) .variables -}}
{{- range $own }}{{ $_ := unset $variables .name }}{{ end }}
---
apiVersion: batch/v1
kind: Job
{{ include "wavegate.metadata" (dict "hook" $hook "namespace" $hook.root.Release.Namespace "weight" -5 "kept" true) }}
    helm.sh/hook-output-log-policy: hook-failed,hook-succeeded
    checkov.io/skip1: CKV_K8S_38=It needs its token to reach the API server
    checkov.io/skip2: CKV_K8S_40=OpenShift assigns the UID, and elsewhere the image's is 65532
    checkov.io/skip3: CKV_K8S_43=The image's digest is known only to whoever builds it
    checkov.io/skip4: CKV_K8S_15=Passes once the image is named by its digest
spec:
  # A second attempt would outlast Helm's patience.
  backoffLimit: 0
  # wavegate gives up first, and says why.
  activeDeadlineSeconds: {{ add $seconds 45 }}
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # This puts the exit code into the Job's message.
      - action: FailJob
        onExitCodes:
          containerName: wavegate
          operator: In
          values: [2, 3, 4, 5]
  template:
    metadata:
      labels:
        {{- include "wavegate.labels" $hook | nindent 8 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ quote $hook.name }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: wavegate
          image: {{ $hook.settings.image | default $values.image | quote }}
          imagePullPolicy: {{ $values.imagePullPolicy }}
          command: {{ toJson .command }}
          env:
            {{- range $name, $value := $variables }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
            {{- with $own }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            runAsNonRoot: true
            privileged: false
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: [ALL]
          resources:
            {{- toYaml $values.resources | nindent 12 }}
      {{- if .mountsSpec }}
          volumeMounts:
            - name: preflights
              mountPath: /preflights
              readOnly: true
      volumes:
        - name: preflights
          secret:
            secretName: {{ quote $hook.name }}
      {{- end }}
{{- end -}}
