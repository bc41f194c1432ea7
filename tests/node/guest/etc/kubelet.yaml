apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# Only the tests' own network namespace can reach it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 20Mi}
imageGCHighThresholdPercent: 100
runtimeRequestTimeout: 5m
clusterDNS: [10.88.0.1]  # nothing answers there; without it, every pod gets a warning
