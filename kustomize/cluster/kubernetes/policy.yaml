# Holds every hook to the writes that wavegate makes, and to the namespaces where it approves.
# It needs Kubernetes 1.30 or OpenShift 4.17.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wavegate-hook
  labels:
    app.kubernetes.io/name: wavegate
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [operators.coreos.com]
        apiVersions: ["*"]
        resources: [clusterserviceversions, installplans, subscriptions]
        operations: [CREATE, UPDATE, DELETE]
  # A hook is known by its rights, whatever its name. An expression can afford two such checks, and all together seven.
  matchConditions:
    - name: has-a-hooks-rights
      expression: >-
        ['wavegate-policy', 'create'].exists(verb,
        authorizer.group('operators.coreos.com').resource('clusterserviceversions')
        .namespace(request.namespace).name('wavegate-constraint').check(verb).allowed())
    # OLM, Argo CD and administrators have those rights too, through a wildcard or a rule with no name.
    - name: may-not-create-other-csvs
      expression: >-
        !authorizer.group('operators.coreos.com').resource('clusterserviceversions')
        .namespace(request.namespace).check('create').allowed()
  variables:
    - name: action
      expression: request.operation + ' ' + request.resource.resource
    # As plain maps, whose keys can be listed. What is absent is empty.
    - name: new
      expression: "object == null ? dyn({}) : dyn(object)"
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject)"
    - name: newMetadata
      expression: variables.new.?metadata.orValue({})
    - name: oldMetadata
      expression: variables.old.?metadata.orValue({})
    - name: newAnnotations
      expression: variables.newMetadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: variables.oldMetadata.?annotations.orValue({})
    - name: newSpec
      expression: variables.new.?spec.orValue({})
    - name: oldSpec
      expression: variables.old.?spec.orValue({})

    # The keys that the request adds, changes or removes.
    - name: changedMetadata
      expression: >-
        (variables.newMetadata.filter(key, variables.newMetadata[?key] != variables.oldMetadata[?key]) +
        variables.oldMetadata.filter(key, !(key in variables.newMetadata)))
        .filter(key, !(key in ['generation', 'managedFields', 'resourceVersion']))
    - name: changedAnnotations
      expression: >-
        variables.newAnnotations.filter(key, variables.newAnnotations[?key] != variables.oldAnnotations[?key]) +
        variables.oldAnnotations.filter(key, !(key in variables.newAnnotations))
    - name: changedSpec
      expression: >-
        variables.newSpec.filter(key, variables.newSpec[?key] != variables.oldSpec[?key]) +
        variables.oldSpec.filter(key, !(key in variables.newSpec))

    # CEL cannot parse JSON, so this is the very text of one requirement, but for the package and its versions.
    # The policy is upgraded before the image, so it also takes the rule that leaves a bundle's release out.
    - name: requirement
      expression: >-
        r'\Q{"type": "olm.constraint", "value": {"all": {"constraints": [{"package": {"packageName": "\E[^"\\]+' +
        r'\Q", "versionRange": ">=0.0.0-0"}}, {"cel": {"rule": "properties.exists(p, p.type == \"olm.package\" && \E' +
        r'\Qp.value.packageName == \"\E[^"\\]+\Q\" && \E(p\.value\.version|' +
        r'\Q(p.value.version + (has(p.value.release) ? \"+\" + p.value.release : \"\"))\E)' +
        r'\Q in [\E\\"[^"\\]+\\"(, \\"[^"\\]+\\")*' +
        r'\Q])"}}]}}}\E'
  validations:
    # kustomize cannot know a hook's namespace, so it binds role.yaml in all of them. The hook's own Role is in one.
    - message: a wavegate hook may write only in a namespace where it may approve InstallPlans
      expression: >-
        authorizer.group('operators.coreos.com').resource('installplans')
        .namespace(request.namespace).check('patch').allowed()
    - message: a wavegate hook may not create or delete a Subscription, or create an InstallPlan
      expression: "!(variables.action in ['CREATE subscriptions', 'DELETE subscriptions', 'CREATE installplans'])"

    - message: a wavegate hook may write no CSV but wavegate-constraint
      expression: >-
        request.resource.resource != 'clusterserviceversions' ||
        (request.operation == 'DELETE' ? variables.oldMetadata : variables.newMetadata).name == 'wavegate-constraint'
    - message: the constraint's spec must describe nothing to install
      expression: >-
        variables.action != 'CREATE clusterserviceversions' || (
        variables.newSpec.all(key, key in ['displayName', 'version', 'install']) &&
        variables.newSpec.?version.orValue('') == '0.0.0' &&
        variables.newSpec.install.all(key, key in ['strategy', 'spec']) &&
        variables.newSpec.install.strategy == 'deployment' &&
        variables.newSpec.install.?spec.orValue({}).all(key,
        key == 'deployments' && size(variables.newSpec.install.spec.deployments) == 0))
    - message: the constraint's metadata may hold only its owner and wavegate's two annotations
      expression: >-
        variables.action != 'CREATE clusterserviceversions' || (
        variables.changedMetadata.all(key,
        key in ['name', 'namespace', 'uid', 'creationTimestamp', 'annotations', 'ownerReferences']) &&
        variables.changedAnnotations.all(key, key in ['wavegate/steering-for', 'operatorframework.io/properties']))
    - message: the constraint's properties may only require versions of packages
      expression: >-
        variables.action != 'CREATE clusterserviceversions' ||
        variables.newAnnotations[?'operatorframework.io/properties'].orValue('').matches(
        r'^\Q{"properties": [\E' + variables.requirement + '(, ' + variables.requirement + r')*\Q]}\E$')
    # What OLM has added since is no change. The owner may be, as each attempt is another pod.
    - message: a wavegate hook may change nothing of the constraint but its owner
      expression: >-
        variables.action != 'UPDATE clusterserviceversions' ||
        (size(variables.changedSpec) == 0 && variables.changedMetadata.all(key, key == 'ownerReferences'))
    - message: only a pod may own the constraint
      expression: >-
        request.resource.resource != 'clusterserviceversions' ||
        variables.newMetadata.?ownerReferences.orValue([]).all(owner,
        owner in variables.oldMetadata.?ownerReferences.orValue([]) ||
        (owner.apiVersion == 'v1' && owner.kind == 'Pod' &&
        owner.all(key, key in ['apiVersion', 'kind', 'name', 'uid'])))

    - message: a wavegate hook may change nothing of a Subscription but the annotations for steering and for its verdict
      expression: >-
        variables.action != 'UPDATE subscriptions' || (
        size(variables.changedSpec) == 0 &&
        variables.changedMetadata.all(key, key == 'annotations') &&
        variables.changedAnnotations.all(key,
        key in ['wavegate/steering', 'olm.generated-by', 'wavegate/generated-by',
        'wavegate/hooked', 'wavegate/verdict', 'wavegate/passed', 'wavegate/heard-at']))
    # Git alone says whether a Subscription has a hook.
    - message: a wavegate hook may only change wavegate/hooked from one of true, working and failed to another
      expression: >-
        variables.action != 'UPDATE subscriptions' || !('wavegate/hooked' in variables.changedAnnotations) ||
        [variables.oldAnnotations, variables.newAnnotations].all(annotations,
        annotations[?'wavegate/hooked'].orValue('') in ['true', 'working', 'failed'])
    - message: a wavegate hook may only move olm.generated-by, as it is, to wavegate/generated-by
      expression: >-
        variables.action != 'UPDATE subscriptions' ||
        !variables.changedAnnotations.exists(key, key in ['olm.generated-by', 'wavegate/generated-by']) || (
        'olm.generated-by' in variables.oldAnnotations &&
        !('olm.generated-by' in variables.newAnnotations) &&
        variables.newAnnotations[?'wavegate/generated-by'] == variables.oldAnnotations[?'olm.generated-by'])

    # An approval cannot be taken back, or any plan could be deleted in two steps.
    - message: a wavegate hook may only approve an InstallPlan, and note why
      expression: >-
        variables.action != 'UPDATE installplans' || (
        variables.changedSpec.all(key, key == 'approved' && variables.newSpec.?approved.orValue(false)) &&
        variables.changedMetadata.all(key, key == 'annotations') &&
        variables.changedAnnotations.all(key, key in ['wavegate/reason', 'wavegate/steps']))
    - message: a wavegate hook may delete only an unapproved InstallPlan
      expression: variables.action != 'DELETE installplans' || !variables.oldSpec.?approved.orValue(false)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wavegate-hook
  labels:
    app.kubernetes.io/name: wavegate
spec:
  policyName: wavegate-hook
  validationActions: [Deny]
