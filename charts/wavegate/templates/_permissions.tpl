{{/*
These print nothing. They fill `to.grants`: verbs, by namespace (* for the cluster) and then by "PLURAL.GROUP NAME".
`to.home` is the release's namespace, and `to.table` is permissions.yaml.
*/}}

{{- define "wavegate.grant" -}}
  {{- $rules := get .to.grants .namespace | default dict -}}
  {{- $key := printf "%s %s" .resource (.name | default "" | toString | trim) -}}
  {{- $_ := concat (get $rules $key | default list) .verbs | uniq | sortAlpha | set $rules $key -}}
  {{- $_ := set .to.grants .namespace $rules -}}
{{- end -}}

{{/*
A check of another namespace must be able to say that nothing is there, and no Role can be made in a namespace that
does not exist. So listing anywhere but at home is granted cluster-wide.
*/}}
{{- define "wavegate.grantList" -}}
  {{- $namespace := eq .namespace .to.home | ternary .to.home "*" -}}
  {{- include "wavegate.grant" (dict "to" .to "namespace" $namespace "resource" .resource "verbs" (list "list")) -}}
{{- end -}}

{{- define "wavegate.grantGet" -}}
  {{- $namespace := .namespace | default .to.home | toString | trim -}}
  {{- include "wavegate.grant" (dict "to" .to "namespace" $namespace "resource" .resource "name" .name "verbs" (list "get")) -}}
{{- end -}}

{{- define "wavegate.grantPreflight" -}}
  {{- range $section, $template := dict "analyzers" "wavegate.grantAnalyzer" "collectors" "wavegate.grantCollector" -}}
    {{- range get $.preflight $section | default list -}}
      {{- range $kind, $spec := omit . "docString" -}}
        {{- $spec = kindIs "map" $spec | ternary $spec dict -}}
        {{- if not (has ($spec.exclude | toString | lower) (list "1" "t" "true" "yes" "on")) -}}
          {{- $row := get (get $.to.table $section) $kind | default dict -}}
          {{- range $row.cluster -}}
            {{- include "wavegate.grantList" (dict "to" $.to "namespace" "*" "resource" .) -}}
          {{- end -}}
          {{- include $template (dict "to" $.to "kind" $kind "spec" $spec "row" $row) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- define "wavegate.grantAnalyzer" -}}
  {{- $otherwise := .row.otherwise | default .to.home -}}
  {{- if and .row.workload (not .spec.name) -}}
    {{- $otherwise = "*" -}}
  {{- end -}}
  {{- $lists := .row.lists -}}
  {{- if eq .kind "clusterPodStatuses" -}}
    {{- /* A message that quotes a pod's, as the default one does, may have to take it from an Event. */ -}}
    {{- range .spec.outcomes -}}
      {{- range . -}}
        {{- if (. | default dict).message | default ".Status.Message" | toString | contains ".Status.Message" -}}
          {{- $lists = append $lists "events" -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- range $namespace := append (.spec.namespaces | default list) .spec.namespace | compact | default (list $otherwise) | toStrings -}}
    {{- range $lists -}}
      {{- include "wavegate.grantList" (dict "to" $.to "namespace" $namespace "resource" .) -}}
    {{- end -}}
  {{- end -}}
  {{- if eq .kind "clusterResource" -}}
    {{- include "wavegate.grantObject" . -}}
  {{- else if .spec.fileName -}}
    {{- include "wavegate.grantFile" . -}}
  {{- end -}}
{{- end -}}

{{/* Only discovery knows a custom Kind's plural, or whether it is namespaced. */}}
{{- define "wavegate.grantObject" -}}
  {{- $kind := .spec.kind | default "" | toString -}}
  {{- if regexMatch "^[a-z0-9]+[.][-a-z0-9.]+$" $kind -}}
    {{- include "wavegate.grantList" (dict "to" .to "namespace" "*" "resource" $kind) -}}
  {{- end -}}
  {{- $kind = get (dict "pv" "PersistentVolume" "pvc" "PersistentVolumeClaim") (lower $kind) | default $kind -}}
  {{- range .to.table.kinds -}}
    {{- if eq (lower .kind) (lower $kind) -}}
      {{- $namespace := empty .namespaced | ternary "*" ($.spec.namespace | default "default" | toString) -}}
      {{- include "wavegate.grantList" (dict "to" $.to "namespace" $namespace "resource" .resource) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- define "wavegate.grantFile" -}}
  {{- $path := list .spec.collectorName .spec.fileName | compact | join "/" | clean | trimPrefix "/" -}}
  {{- $parts := regexReplaceAll "[.](json|yaml)$" $path "" | split "/" -}}
  {{- if and (eq $parts._0 "cluster-resources") $parts._1 -}}
    {{- $resource := (get .to.table.kinds $parts._1 | default dict).resource -}}
    {{- $namespace := $parts._2 -}}
    {{- if and (eq $parts._1 "custom-resources") (regexMatch "^[a-z0-9]+[.][-a-z0-9.]+$" $parts._2) -}}
      {{- $resource = $parts._2 -}}
      {{- $namespace = $parts._3 -}}
    {{- end -}}
    {{- if $resource -}}
      {{- include "wavegate.grantList" (dict "to" .to "namespace" $namespace "resource" $resource) -}}
      {{- if regexMatch "[*?[]" $namespace -}}
        {{- include "wavegate.grantList" (dict "to" .to "namespace" "*" "resource" "namespaces") -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- define "wavegate.grantCollector" -}}
  {{- $namespace := .spec.namespace | default .row.otherwise | default .to.home | toString | trim -}}
  {{- $pullSecret := .spec.imagePullSecret | default dict -}}
  {{- range $resource, $verbs := .row.verbs -}}
    {{- include "wavegate.grant" (dict "to" $.to "namespace" $namespace "resource" $resource "verbs" $verbs) -}}
  {{- end -}}
  {{- if and .row.startsPods $pullSecret.data -}}
    {{- include "wavegate.grant" (dict "to" .to "namespace" $namespace "resource" "secrets" "verbs" (list "create" "delete")) -}}
  {{- end -}}
  {{- if and .row.startsPods (ne $namespace .to.home) -}}
    {{- /* For the UIDs that OpenShift allows there. */ -}}
    {{- include "wavegate.grantGet" (dict "to" .to "namespace" $namespace "resource" "namespaces" "name" $namespace) -}}
  {{- end -}}
  {{- if and (eq .kind "registryImages") $pullSecret.name (not $pullSecret.data) -}}
    {{- include "wavegate.grantGet" (dict "to" .to "namespace" $namespace "resource" "secrets" "name" $pullSecret.name) -}}
  {{- end -}}
  {{- $request := .spec.get | default .spec.post | default .spec.put | default .spec -}}
  {{- $tlsSecret := ($request.tls | default dict).secret | default dict -}}
  {{- if $tlsSecret.name -}}
    {{- include "wavegate.grantGet" (dict "to" .to "namespace" $tlsSecret.namespace "resource" "secrets" "name" $tlsSecret.name) -}}
  {{- end -}}
  {{- range $kind := list "secret" "configMap" -}}
    {{- $resource := printf "%ss" (lower $kind) -}}
    {{- if eq $.kind $kind -}}
      {{- $verb := empty $.spec.name | ternary "list" "get" -}}
      {{- include "wavegate.grant" (dict "to" $.to "namespace" $namespace "resource" $resource "name" $.spec.name "verbs" (list $verb)) -}}
    {{- else if eq $.kind "certificates" -}}
      {{- range $entry := get $.spec (printf "%ss" $kind) | default list -}}
        {{- range $entry.name | empty | ternary list ($entry.namespaces | default (list "")) -}}
          {{- include "wavegate.grantGet" (dict "to" $.to "namespace" . "resource" $resource "name" $entry.name) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
