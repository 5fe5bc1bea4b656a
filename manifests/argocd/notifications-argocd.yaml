# Made from manifests/argocd/notifications.yaml by `make generate`. Do not edit.
# kubectl -n NAMESPACE patch notificationsconfiguration default-notifications-configuration --type merge --patch-file THIS_FILE
spec:
  triggers:
    trigger.on-wavegate-failed: |
      - when: >-
          any(app.status?.operationState?.syncResult?.resources ?? [], {.kind == 'Subscription' && .hookPhase == 'Failed'})
        oncePer: app.status?.operationState?.startedAt
        send: [wavegate-verdict]
      - when: >-
          app.status?.health?.status == 'Degraded' && app.operation == nil &&
          any(app.status?.resources ?? [], {.kind == 'Subscription' && (#.health?.status ?? 'Degraded') == 'Degraded'}) &&
          none(app.status?.operationState?.syncResult?.resources ?? [], {.kind == 'Subscription' && .hookPhase == 'Failed'})
        send: [wavegate-verdict]
  templates:
    template.wavegate-verdict: |
      message: &message |-
        {{- $verdicts := list -}}
        {{- range dig "status" "operationState" "syncResult" "resources" list .app -}}
          {{- if and (eq .kind "Subscription") (eq (toString .hookPhase) "Failed") -}}
            {{- $verdicts = append $verdicts .message -}}
          {{- end -}}
        {{- end -}}
        {{- range ternary (dig "status" "resources" list .app) list (empty $verdicts) -}}
          {{- if and (eq .kind "Subscription") (eq (dig "health" "status" "" .) "Degraded") -}}
            {{- $verdicts = append $verdicts .health.message -}}
          {{- end -}}
        {{- end -}}
        Application {{ .app.metadata.name }}: {{ uniq $verdicts | join "\n" | default "it is Degraded; see the health of its Subscriptions" }}
      email:
        subject: "Application {{ .app.metadata.name }}: an operator is not as git asks"
      webhook:
        wavegate:
          method: POST
          body: *message
