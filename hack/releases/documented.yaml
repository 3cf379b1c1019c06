# What make releases cannot learn from a program. No release that is described here was run.
# CONTRIBUTING.md credits the sources. A name that is left out is missed, which is better than a wrong one.
# Where a release is uncertain, take the later.

# Gates that the oldest release has and does not list: it reports none in its metrics. Its programs confirm each.
hiddenGates: >
  AdvancedAuditing AllowInsecureBackendProxy BoundServiceAccountTokenVolume CSIServiceAccountToken CronJobControllerV2 DryRun
  DynamicKubeletConfig EndpointSlice EndpointSliceNodeName EndpointSliceProxying ExecProbeTimeout HugePageStorageMediumSize
  ImmutableEphemeralVolumes NamespaceDefaultLabelName NodeLease PodDisruptionBudget RuntimeClass SelectorIndex ServerSideApply
  ServiceAccountIssuerDiscovery SetHostnameAsFQDN StartupProbe StorageObjectInUseProtection StreamingProxyRedirects
  SupportNodePidsLimit SupportPodPidsLimit Sysctls ValidateProxyRedirects VolumeSubpath WarningHeaders WatchBookmark
  WindowsEndpointSliceProxying

# The minors of which no program is packaged. A removal or a lock holds for every component that has the name,
# except under removedFlagsOf. An added gate goes to all components, and an added flag or plugin to the API server.
# The programs of 1.25 and 1.29 bound the first three: what is gone by 1.29 and is not listed counts as gone in 1.29.
kubernetes:
  26:
    added:
      flag: encryption-provider-config-automatic-reload
      plugin: ValidatingAdmissionPolicy
      gate: >
        APISelfSubjectReview AggregatedDiscoveryEndpoint ComponentSLIs ConsistentHTTPGetHandlers CrossNamespaceVolumeDataSource
        DynamicResourceAllocation EventedPLEG LegacyServiceAccountTokenTracking MinimizeIPTablesRestore
        PDBUnhealthyPodEvictionPolicy PodSchedulingReadiness StatefulSetStartOrdinal TopologyManagerPolicyAlphaOptions
        TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions ValidatingAdmissionPolicy WindowsHostNetwork
    removed:
      flag: >
        add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output skip-headers
        skip-log-headers stderrthreshold
      gate: >
        CSIMigrationOpenStack CSRDuration DefaultPodTopologySpread DynamicKubeletConfig IndexedJob NonPreemptingPriority
        PodAffinityNamespaceSelector PodOverhead PreferNominatedNode ServiceLBNodePortControl ServiceLoadBalancerClass SuspendJob
    removedFlagsOf:
      kube-proxy: udp-timeout
    lockedTrue: >
      CPUManager DelegateFSGroupToCSIDriver DevicePlugins DryRun EndpointSliceTerminatingCondition JobTrackingWithFinalizers
      KubeletCredentialProviders MixedProtocolLBService ServerSideApply ServiceIPStaticSubrange ServiceInternalTrafficPolicy
      WindowsHostProcessContainers
  27:
    added:
      flag: debug-socket-path shutdown-watch-termination-grace-period
      plugin: ClusterTrustBundleAttest
      gate: >
        AdmissionWebhookMatchConditions CloudDualStackNodeIPs ClusterTrustBundle ElasticIndexedJob InPlacePodVerticalScaling
        KubeletPodResourcesDynamicResources KubeletPodResourcesGet MultiCIDRServiceAllocator NewVolumeManagerReconstruction
        NodeLogQuery SecurityContextDeny ServiceNodePortStaticSubrange StableLoadBalancerNodeSet WatchList
    removed:
      flag: enable-taint-manager master-service-namespace pod-eviction-timeout
      gate: >
        CSIInlineVolume CSIMigration CSIMigrationAWS CSIMigrationAzureDisk ControllerManagerLeaderMigration DaemonSetUpdateSurge
        EphemeralContainers ExpandCSIVolumes ExpandInUsePersistentVolumes ExpandPersistentVolumes IdentifyPodOS IPv6DualStack
        LocalStorageCapacityIsolation NetworkPolicyEndPort StatefulSetMinReadySeconds
    removedFlagsOf:
      kubelet: container-runtime
    lockedTrue: >
      AdvancedAuditing CSIMigrationAzureFile CSIMigrationvSphere CronJobTimeZone DownwardAPIHugePages GRPCContainerProbe
      JobMutableNodeSchedulingDirectives LegacyServiceAccountTokenNoAutoGeneration OpenAPIV3 SeccompDefault
      ServerSideFieldValidation TopologyManager
  28:
    added:
      gate: >
        CRDValidationRatcheting ConsistentListFromCache CronJobsScheduledAnnotation DefaultHostNetworkHostPortsInPodTemplates
        DevicePluginCDIDevices JobBackoffLimitPerIndex JobPodReplacementPolicy KMSv1 KMSv2KDF KubeProxyDrainingTerminatingNodes
        KubeletCgroupDriverFromCRI LegacyServiceAccountTokenCleanUp PersistentVolumeLastPhaseTransitionTime PodHostIPs
        PodIndexLabel PodReadyToStartContainersCondition SchedulerQueueingHints SidecarContainers SkipReadOnlyValidationGCE
        UnknownVersionInteroperabilityProxy UserNamespacesSupport
    removed:
      flag: lock-object-name lock-object-namespace
      gate: >
        AdvancedAuditing CSIMigrationGCE CSIStorageCapacity DelegateFSGroupToCSIDriver DevicePlugins
        DisableAcceleratorUsageMetrics DryRun EndpointSliceTerminatingCondition KubeletCredentialProviders MixedProtocolLBService
        NetworkPolicyStatus PodHasNetworkCondition PodSecurity ServiceIPStaticSubrange ServiceInternalTrafficPolicy
        UserNamespacesStatelessPodsSupport WindowsHostProcessContainers
    lockedTrue: >
      APISelfSubjectReview ExpandedDNSConfig IPTablesOwnershipCleanup KubeletPodResources KubeletPodResourcesGetAllocatable
      LegacyServiceAccountTokenTracking MinimizeIPTablesRestore NodeOutOfServiceVolumeDetach ProbeTerminationGracePeriod
      ProxyTerminatingEndpoints RetroactiveDefaultStorageClass
    lockedFalse: ExperimentalHostUserNamespaceDefaulting
  35:
    added:
      plugin: NodeDeclaredFeatureValidator
      gate: >
        AuthorizePodWebsocketUpgradeCreatePermission CRDObservedGenerationTracking CSIServiceAccountTokenSecrets
        ChangeContainerStatusOnKubeletRestart ConstrainedImpersonation DRADeviceTaintRules GangScheduling GenericWorkload
        ImageVolumeWithDigest InOrderInformersBatchProcess InPlacePodLevelResourcesVerticalScaling MutablePVNodeAffinity
        MutablePodResourcesForSuspendedJobs MutableSchedulingDirectivesForSuspendedJobs NodeDeclaredFeatures OpportunisticBatching
        RestartAllContainersOnContainerExits StatefulSetSemanticRevisionComparison
        StructuredAuthenticationConfigurationJWKSMetrics TaintTolerationComparisonOperators UserNamespacesHostNetworkSupport
        VolumeLimitScaling
    removed:
      gate: >
        AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode PodIndexLabel
        ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
        StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards
    removedFlagsOf:
      kubelet: pod-infra-container-image
    lockedTrue: >
      AggregatedDiscoveryRemoveBetaType DisableAllocatorDualWrite DynamicResourceAllocation ExecProbeTimeout ImageMaximumGCAge
      InPlacePodVerticalScaling JobManagedBy PodObservedGenerationTracking PreferSameTrafficDistribution SupplementalGroupsPolicy
      SystemdWatchdog
    lockedFalse: AllowOverwriteTerminationGracePeriodSeconds
  36:
    added:
      flag: tls-curve-preferences
      plugin: JobValidation PodGroupProtection PodGroupWorkloadExists PodResizeValidator
      gate: >
        AllowServiceExternalIPs AtomicFIFO CRIListStreaming ControllerManagerReleaseLeaderElectionLockOnExit DRAListTypeAttributes
        DRANodeAllocatableResources DRAResourceClaimGranularStatusAuthorization DRAResourcePoolStatus DRAWorkloadResourceClaims
        DeclarativeValidationBeta ExtendWebSocketsToKubelet InPlacePodVerticalScalingInitContainers
        ManifestBasedAdmissionControlConfig NativeHistograms PLEGOnDemandRelist PersistentVolumeClaimUnusedSinceTime
        PodLevelResourceManagers PodsAPI ReloadKubeletClientCAFile ResourceHealthStatusMessage ServiceCIDRStatusFieldWiping
        ShardedListAndWatch StaleControllerConsistencyDaemonSet StaleControllerConsistencyJob StaleControllerConsistencyReplicaSet
        StaleControllerConsistencyStatefulSet TopologyAwareWorkloadScheduling UnlockWhileProcessingFIFO WorkloadAwarePreemption
        WorkloadWithJob
    removed:
      gate: >
        CSIMigrationPortworx HonorPVReclaimPolicy InPlacePodVerticalScalingAllocatedStatus InTreePluginPortworxUnregister
        MemoryManager ServiceTrafficDistribution StructuredAuthorizationConfiguration TopologyAwareHints
        WatchFromStorageWithoutResourceVersion
    lockedTrue: >
      CSIServiceAccountTokenSecrets DRAAdminAccess DeclarativeValidation DisableNodeKubeProxyVersion
      ExternalServiceAccountTokenSigner ImageVolume InOrderInformers KubeletFineGrainedAuthz KubeletPSI
      KubeletPodResourcesDynamicResources KubeletPodResourcesGet MutableCSINodeAllocatableCount NodeLogQuery ProcMountType
      SELinuxChangePolicy SELinuxMountReadWriteOncePod TopologyManagerPolicyOptions UserNamespacesSupport VolumeAttributesClass
    lockedFalse: GitRepoVolumeDriver SeparateCacheWatchRPC
  # The least complete: the source was read as at the code freeze, after which a lock can be taken back.
  37:
    removed:
      flag: concurrent-service-syncs
      gate: >
        APIServerTracing AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors AuthorizeWithSelectors
        BtreeWatchCache ConsistentListFromCache GangScheduling JobBackoffLimitPerIndex JobPodReplacementPolicy JobSuccessPolicy
        LogarithmicScaleDown OrderedNamespaceDeletion PodLifecycleSleepAction PodLifecycleSleepActionAllowZero
        PreventStaticPodAPIReferences RelaxedDNSSearchValidation ResilientWatchCacheInitialization RetryGenerateName
        SchedulerQueueingHints SidecarContainers StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
        StructuredAuthenticationConfiguration WorkloadAwarePreemption
    removedFlagsOf:
      kubelet: >
        application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace enable-load-reader
        event-storage-age-limit event-storage-event-limit global-housekeeping-interval log-cadvisor-usage machine-id-file
        storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password storage-driver-secure
        storage-driver-table storage-driver-user
    lockedTrue: >
      DRADeviceTaintRules DRADeviceTaints DRAExtendedResource DRAPrioritizedList DRAResourceClaimDeviceStatus
      DisableCPUQuotaWithExclusiveCPUs HPAConfigurableTolerance HostnameOverride InPlacePodVerticalScalingInitContainers
      NodeDeclaredFeatures PLEGOnDemandRelist PodReadyToStartContainersCondition RelaxedServiceNameValidation
      WatchCacheInitializationPostStartHook
    lockedFalse: DeclarativeValidationTakeover

# The flags that each minor of etcd 3 removes.
etcd:
  6: >
    enable-v2 experimental-enable-v2v3 proxy proxy-dial-timeout proxy-failure-wait proxy-read-timeout proxy-refresh-interval
    proxy-write-timeout
  7: >
    discovery discovery-proxy experimental-bootstrap-defrag-threshold-megabytes experimental-compact-hash-check-enabled
    experimental-compact-hash-check-time experimental-compaction-batch-limit experimental-compaction-sleep-interval
    experimental-corrupt-check-time experimental-distributed-tracing-address experimental-distributed-tracing-instance-id
    experimental-distributed-tracing-sampling-rate experimental-distributed-tracing-service-name experimental-downgrade-check-time
    experimental-enable-distributed-tracing experimental-enable-lease-checkpoint experimental-enable-lease-checkpoint-persist
    experimental-initial-corrupt-check experimental-memory-mlock experimental-peer-skip-client-san-verification
    experimental-snapshot-catchup-entries experimental-stop-grpc-service-on-defrag experimental-txn-mode-write-with-shared-buffer
    experimental-warning-apply-duration experimental-warning-unary-request-duration experimental-watch-progress-notify-interval

# What takes the same value in place of a removed name, or for a plugin does its job. A flag may have become a gate.
# Each exists in the minor before the removal, so that the edit can come before the upgrade.
successors:
  experimental-cluster-signing-duration: cluster-signing-duration
  experimental-encryption-provider-config: encryption-provider-config
  lock-object-name: leader-elect-resource-name
  lock-object-namespace: leader-elect-resource-namespace
  service-account-api-audiences: api-audiences
  PodSecurityPolicy: PodSecurity
  SecurityContextDeny: PodSecurity

  experimental-bootstrap-defrag-threshold-megabytes: bootstrap-defrag-threshold-megabytes
  experimental-compact-hash-check-enabled: CompactHashCheck
  experimental-compact-hash-check-time: compact-hash-check-time
  experimental-compaction-batch-limit: compaction-batch-limit
  experimental-compaction-sleep-interval: compaction-sleep-interval
  experimental-corrupt-check-time: corrupt-check-time
  experimental-distributed-tracing-address: distributed-tracing-address
  experimental-distributed-tracing-instance-id: distributed-tracing-instance-id
  experimental-distributed-tracing-sampling-rate: distributed-tracing-sampling-rate
  experimental-distributed-tracing-service-name: distributed-tracing-service-name
  experimental-downgrade-check-time: downgrade-check-time
  experimental-enable-distributed-tracing: enable-distributed-tracing
  experimental-enable-lease-checkpoint: LeaseCheckpoint
  experimental-enable-lease-checkpoint-persist: LeaseCheckpointPersist
  experimental-initial-corrupt-check: InitialCorruptCheck
  experimental-memory-mlock: memory-mlock
  experimental-peer-skip-client-san-verification: peer-skip-client-san-verification
  experimental-snapshot-catchup-entries: snapshot-catchup-entries
  experimental-stop-grpc-service-on-defrag: StopGRPCServiceOnDefrag
  experimental-txn-mode-write-with-shared-buffer: TxnModeWriteWithSharedBuffer
  experimental-warning-apply-duration: warning-apply-duration
  experimental-warning-unary-request-duration: warning-unary-request-duration
  experimental-watch-progress-notify-interval: watch-progress-notify-interval
