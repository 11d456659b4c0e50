# Three runners of one pipeline, in one Kafka consumer group. See docs/scaling.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders
data:
  orders.pipo: |
    pipo: 1
    name: orders

    env: [KAFKA_BROKERS]
    secrets:
      database: file:/run/secrets/pipo/database

    lifetime:
      drain_timeout: 60s

    input:
      via: kafka
      with:
        brokers: ["${env.KAFKA_BROKERS}"]
        topics: [orders]
        group: orders

    nodes:
      row:
        from: input
        transform: map
        with:
          data:
            id: ${data.id}
            status: ${data.status}
            version: ${data.version}

    output:
      from: row
      to: postgres
      with:
        url: ${secrets.database}
        table: orders
        create: true
        key: id
        mode: upsert
        newer: version
      on_error: {retry: forever, backoff: exponential, max_delay: 30s}

    dead_letter:
      to: kafka
      with:
        brokers: ["${env.KAFKA_BROKERS}"]
        topic: orders.dlq
---
# A StatefulSet needs one. The runners listen on no port.
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  clusterIP: None
  selector:
    app: orders
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders
spec:
  serviceName: orders
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      terminationGracePeriodSeconds: 90 # more than the pipeline's drain_timeout
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each mount would open the journal to the group
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: pipo
          image: pipo:0.1.0 # as you pushed it
          args: [run, /etc/pipo/orders.pipo]
          env:
            - name: KAFKA_BROKERS
              value: kafka:9092
          startupProbe:
            exec:
              command: [pipo-probe, alive, orders]
            periodSeconds: 5
            timeoutSeconds: 15
            failureThreshold: 60
          readinessProbe:
            exec:
              command: [pipo-probe, ready, orders]
            periodSeconds: 15
            timeoutSeconds: 15
          livenessProbe:
            exec:
              command: [pipo-probe, alive, orders]
            periodSeconds: 30
            timeoutSeconds: 15
            failureThreshold: 3
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /var/lib/pipo
            - name: pipeline
              mountPath: /etc/pipo
              readOnly: true
            - name: secrets
              mountPath: /run/secrets/pipo
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: pipeline
          configMap:
            name: orders
        - name: secrets
          secret:
            secretName: orders
            defaultMode: 288 # 0440
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
