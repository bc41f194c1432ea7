# Health rules for custom kinds. The first rule that selects an object applies: by `kinds`, in
# `groups` if it has any, or by `having` one of some fields. Its first check that holds decides,
# and with none the object is progressing.
#
# A check tests the `field` at a JSON pointer, or a `condition` of the status (or of what `under`
# points to; * is each item of a list), perhaps with one of some `reason`s. `say` is a pointer to a
# field's message, or the message itself. A status is out of date while the fields of `agreeing` differ.
#
# `then: degraded` is for what the controller tries again, so a sync waits. `failed` ends the sync.

# Argo Rollouts
- groups: [argoproj.io]
  kinds: [Rollout]
  agreeing: [/metadata/annotations/rollout.argoproj.io~1workload-generation,
             /status/workloadObservedGeneration]
  checks:
  - {field: /status/phase, is: [Degraded], then: failed, say: /status/message}
  - {field: /status/phase, is: [Paused], then: suspended, say: /status/message}
  - {field: /status/phase, is: [Healthy], then: healthy}
  - {field: /status/phase, is: [Progressing], then: progressing, say: /status/message}
  # Before 1.0 there is no phase.
  - {condition: InvalidSpec, is: ["True"], then: failed}
  - {condition: Progressing, is: ["False"], then: failed}
  - {condition: Progressing, is: [Unknown], reason: [RolloutPaused], then: suspended}
  - {condition: Progressing, is: ["True"], reason: [NewReplicaSetAvailable], then: healthy}
- groups: [argoproj.io]
  kinds: [AnalysisRun, Experiment]
  checks:
  - {field: /status/phase, is: [Failed, Error, Inconclusive], then: failed, say: /status/message}
  - {field: /status/phase, is: [Successful], then: healthy}

# cert-manager. After a failed issuance it waits an hour.
- groups: [cert-manager.io]
  kinds: [Certificate]
  checks:
  - {condition: Issuing, is: ["True"], then: progressing}
  - &ready {condition: Ready, is: ["True"], then: healthy}
  - {condition: Issuing, is: ["False"], then: failed}
  - {condition: Ready, is: ["False"], reason: [DoesNotExist], then: progressing}
  - &not-ready {condition: Ready, is: ["False"], then: degraded}
- groups: [cert-manager.io]
  kinds: [Issuer, ClusterIssuer]
  checks: [*not-ready, *ready]

# External Secrets
- groups: [external-secrets.io]
  kinds: [ExternalSecret, PushSecret, ClusterPushSecret, SecretStore, ClusterSecretStore]
  checks: [*not-ready, *ready]
- groups: [external-secrets.io]
  kinds: [ClusterExternalSecret]
  checks:
  - *not-ready
  - *ready
  - {condition: PartiallyReady, is: ["True"], then: degraded}
  - {condition: NotReady, is: ["True"], then: degraded}

# Sealed Secrets
- groups: [bitnami.com]
  kinds: [SealedSecret]
  checks:
  - {condition: Synced, is: ["False"], then: failed}
  - {condition: Synced, is: ["True"], then: healthy}

# Flux. Its Alert and Provider have no status.
- groups:
  - source.toolkit.fluxcd.io
  - kustomize.toolkit.fluxcd.io
  - helm.toolkit.fluxcd.io
  - image.toolkit.fluxcd.io
  - notification.toolkit.fluxcd.io
  kinds: [GitRepository, OCIRepository, HelmRepository, HelmChart, Bucket, Kustomization,
          HelmRelease, ImageRepository, ImagePolicy, ImageUpdateAutomation, Receiver]
  checks:
  - {field: /spec/suspend, is: [true], then: suspended, say: suspended}
  - {field: /spec/type, is: [oci], then: healthy}  # such a HelmRepository is never reconciled
  - {condition: Stalled, is: ["True"], then: failed}
  - {condition: Ready, is: ["False"], reason: [Progressing], then: progressing}
  - *not-ready
  - {condition: Reconciling, is: ["True"], then: progressing}
  - *ready

# Gateway API
- groups: [gateway.networking.k8s.io]
  kinds: [GatewayClass]
  checks:
  - &pending {condition: Accepted, is: ["False"], reason: [Pending], then: progressing}
  - &refused {condition: Accepted, is: ["False"], then: degraded}
  - &accepted {condition: Accepted, is: ["True"], then: healthy}
- groups: [gateway.networking.k8s.io]
  kinds: [Gateway, ListenerSet]
  checks:
  - *pending
  - *refused
  - &unresolved {condition: ResolvedRefs, is: ["False"], then: degraded}
  - {<<: *refused, under: &listeners /status/listeners/*}
  - {<<: *unresolved, under: *listeners}
  - {condition: Conflicted, is: ["True"], under: *listeners, then: degraded}
  - {condition: Programmed, is: ["False", Unknown], under: *listeners, then: progressing}
  - {condition: Programmed, is: ["True"], then: healthy}
- groups: [gateway.networking.k8s.io]
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  checks:
  - {<<: *pending, under: &parents /status/parents/*}
  - {<<: *refused, under: *parents}
  - {<<: *unresolved, under: *parents}
  - {condition: PartiallyInvalid, is: ["True"], under: *parents, then: degraded}
  - {condition: Accepted, is: [Unknown], under: *parents, then: progressing}
  - {condition: Programmed, is: ["False", Unknown], under: *parents, then: progressing}
  - {<<: *accepted, under: *parents}
- groups: [gateway.networking.k8s.io]
  kinds: [BackendTLSPolicy]
  checks:
  - {<<: *refused, under: &ancestors /status/ancestors/*}
  - {<<: *unresolved, under: *ancestors}
  - {<<: *accepted, under: *ancestors}

# Crossplane. Managed and composite resources may be in any group, so their fields select them.
- groups: [pkg.crossplane.io]
  kinds: [Provider, Configuration, Function]
  checks:
  - &paused {field: /metadata/annotations/crossplane.io~1paused, is: ["true"], then: suspended,
             say: paused}
  - {condition: Healthy, is: ["False"], then: degraded}
  - {condition: Installed, is: ["False", Unknown], then: progressing}
  - {condition: Healthy, is: ["True"], then: healthy}
- groups: [apiextensions.crossplane.io]
  kinds: [CompositeResourceDefinition]
  checks:
  - {condition: Established, is: ["True"], then: healthy}
- having: [/spec/forProvider, /spec/providerConfigRef, /spec/compositionRef,
           /spec/compositionUpdatePolicy, /spec/compositeDeletePolicy, /spec/crossplane]
  checks:
  - *paused
  - {condition: Synced, is: ["False"], then: degraded}
  - {condition: LastAsyncOperation, is: ["False"], then: degraded}
  - *ready

# CloudNativePG. A switchover or a restart is part of a rolling update.
- groups: [postgresql.cnpg.io]
  kinds: [Cluster]
  checks:
  - {field: /metadata/annotations/cnpg.io~1reconciliationLoop, is: [disabled], then: suspended,
     say: reconciliation is disabled}
  - {condition: cnpg.io/hibernation, is: ["True"], then: suspended}
  - {condition: cnpg.io/hibernation, is: ["False"], then: progressing}
  - field: /status/phase
    is: [Cluster is unrecoverable and needs manual intervention, Invalid cluster definition]
    then: failed
    say: /status/phaseReason
  - field: /status/phase
    is:
    - Failing over
    - Unable to create required cluster objects
    - Cluster has incomplete or invalid image catalog
    - Cluster cannot proceed to reconciliation due to an unknown plugin being required
    - Cluster cannot proceed to reconciliation due to an error while interacting with plugins
    - Cluster cannot execute instance online upgrade due to missing architecture binary
    then: degraded
    say: /status/phaseReason
  - {field: /status/phase, is: [Waiting for user action], then: suspended, say: /status/phaseReason}
  - {field: /status/phase, is: [Cluster in healthy state], then: healthy}
- groups: [postgresql.cnpg.io]
  kinds: [Backup]
  checks:
  - {field: /status/phase, is: [failed, invalid backup definition], then: failed, say: /status/error}
  - {field: /status/phase, is: [walArchivingFailing], then: degraded, say: /status/error}
  - {field: /status/phase, is: [completed], then: healthy}
- groups: [postgresql.cnpg.io]
  kinds: [Database, Publication, Subscription]
  checks:
  - {field: /status/applied, is: [false], then: degraded, say: /status/message}
  - {field: /status/applied, is: [true], then: healthy}

# Strimzi
- groups: [kafka.strimzi.io]
  kinds: [Kafka, KafkaTopic, KafkaUser, KafkaConnect, KafkaConnector, KafkaBridge,
          KafkaMirrorMaker2]
  checks:
  - {field: /metadata/annotations/strimzi.io~1pause-reconciliation, is: ["true"], then: suspended,
     say: reconciliation is paused}
  - {condition: NotReady, is: ["True"], reason: [Creating], then: progressing}
  - {condition: NotReady, is: ["True"], then: degraded}
  - *not-ready
  - *ready

# KEDA
- groups: [keda.sh]
  kinds: [ScaledObject, ScaledJob]
  checks:
  - *not-ready
  - {condition: Ready, is: [Unknown], reason: [PartialTriggerError], then: degraded}
  - {condition: Fallback, is: ["True"], then: degraded}
  - {condition: Paused, is: ["True"], then: suspended}
  - *ready

# The Prometheus operator. Available is "Degraded" while only some pods are ready.
- groups: [monitoring.coreos.com]
  kinds: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
  checks:
  - {field: /spec/paused, is: [true], then: suspended, say: paused}
  - {condition: Reconciled, is: ["False"], then: degraded}
  - {condition: Available, is: ["False"], then: degraded}
  - {condition: Available, is: ["True"], then: healthy}

# Each of Crossplane's providers has these in a group of its own. They are settings, and no more.
- kinds: [ProviderConfig, ClusterProviderConfig]
  checks:
  - {field: /kind, is: [ProviderConfig, ClusterProviderConfig], then: healthy}
