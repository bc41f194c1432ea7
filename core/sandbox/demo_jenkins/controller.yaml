# A Jenkins resource named ${name}, and what the operator makes of it. The pod is written out, not
# derived, so that the checks have something independent to be compared with.
- apiVersion: jenkins.io/v1alpha2
  kind: Jenkins
  metadata:
    name: ${name}
    labels: {sandbox.gitops-tui/simulated: "true"}
  spec:
    jenkinsAPISettings: {authorizationStrategy: createUser}
    service: {type: ClusterIP, port: 8080}
    slaveService: {type: ClusterIP, port: 50000}
    configurationAsCode:
      secret: {name: ""}
      configurations: [{name: "${name}-casc"}]
    roles:
      - {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    master:
      disableCSRFProtection: false
      latestPlugins: false
      labels: {team: build}
      # The pod's status is written by the simulated operator, not by the simulated node.
      annotations: &annotations {sandbox.gitops-tui/ignore: "true"}
      terminationGracePeriodSeconds: 0
      basePlugins:
        - {name: kubernetes, version: 4295.v7fa_01b_309c95}
        - {name: configuration-as-code, version: 1850.va_a_8c31d3158b_}
        - {name: git, version: 5.5.2}
      plugins:
        - {name: timestamper, version: "1.27"}
      containers:
        - &container
          name: jenkins-master
          image: example.invalid/jenkins:2.462.3
          imagePullPolicy: Always
          command: [bash, -c, /var/jenkins/scripts/init.sh && exec /usr/local/bin/jenkins.sh]
          env:
            - &java {name: JAVA_OPTS, value: -Xmx2g}
          resources:
            requests: {cpu: "1", memory: 500Mi}
            limits: {cpu: 1500m, memory: 3Gi}
          readinessProbe:
            httpGet: {path: /login, port: http, scheme: HTTP}
            initialDelaySeconds: 60
            periodSeconds: 10
            timeoutSeconds: 1
            successThreshold: 1
            failureThreshold: 10
- apiVersion: v1
  kind: Pod
  metadata:
    name: jenkins-${name}
    labels: {app: jenkins-operator, jenkins-cr: "${name}", team: build}
    annotations: *annotations
  spec:
    nodeName: sandbox-node
    restartPolicy: Never
    terminationGracePeriodSeconds: 0
    serviceAccountName: jenkins-operator-${name}
    containers:
      - <<: *container
        ports:
          - {name: http, containerPort: 8080}
          - {name: slavelistener, containerPort: 50000}
        env:
          - {name: COPY_REFERENCE_FILE_LOG, value: /var/lib/jenkins/copy_reference_file.log}
          - *java
          - {name: JENKINS_HOME, value: /var/lib/jenkins}
        volumeMounts:
          - {name: jenkins-home, mountPath: /var/lib/jenkins}
          - {name: scripts, mountPath: /var/jenkins/scripts, readOnly: true}
          - {name: init-configuration, mountPath: /var/jenkins/init-configuration, readOnly: true}
          - {name: operator-credentials, mountPath: /var/jenkins/operator-credentials, readOnly: true}
    volumes:
      - {name: jenkins-home, emptyDir: {}}
      - name: scripts
        configMap: {name: "jenkins-operator-scripts-${name}", defaultMode: 511}
      - name: init-configuration
        configMap: {name: "jenkins-operator-init-configuration-${name}"}
      - name: operator-credentials
        secret: {secretName: "jenkins-operator-credentials-${name}"}
- apiVersion: v1
  kind: Secret
  metadata:
    name: jenkins-operator-credentials-${name}
    labels: &labels {app: jenkins-operator, jenkins-cr: "${name}"}
  stringData: {user: jenkins-operator, password: "${password}"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: "jenkins-operator-scripts-${name}", labels: *labels}
  data: {init.sh: "# simulated"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: "jenkins-operator-init-configuration-${name}", labels: *labels}
  data: {createOperatorUser.groovy: // simulated}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: "jenkins-operator-base-configuration-${name}", labels: *labels}
  data:
    1-basic-settings.groovy: // simulated settings
    2-enable-csrf.groovy: // simulated protection
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: ${name}-casc
    labels: {<<: *labels, watch: "true"}
  data: {jenkins.yaml: "jenkins: {systemMessage: Simulated}"}
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: "jenkins-operator-${name}", labels: *labels}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: "jenkins-operator-${name}", labels: *labels}
  rules:
    - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: "jenkins-operator-${name}"}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "jenkins-operator-${name}"}
  subjects: &subjects
    - {kind: ServiceAccount, name: "jenkins-operator-${name}", namespace: "${namespace}"}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: "jenkins-operator-${name}-cr-view"}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: *subjects
- apiVersion: v1
  kind: Service
  metadata: {name: "jenkins-operator-http-${name}", labels: *labels}
  spec: {selector: *labels, ports: [{port: 8080}]}
- apiVersion: v1
  kind: Service
  metadata: {name: "jenkins-operator-slave-${name}", labels: *labels}
  spec: {selector: *labels, ports: [{port: 50000}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: jenkins-operator
    labels: &operator {app.kubernetes.io/name: jenkins-operator}
  spec:
    selector: {matchLabels: *operator}
    template:
      metadata: {labels: *operator}
      spec:
        serviceAccountName: jenkins-operator-${name}
        containers:
          - {name: operator, image: "example.invalid/jenkins-operator:v0.8.1"}
