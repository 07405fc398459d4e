# Replicas on a PostgreSQL that is run elsewhere. It needs the secret `kindred`, and `image` set to where the
# image was pushed; see docs/scaling.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kindred
spec:
  replicas: 2
  selector:
    matchLabels:
      app: kindred
  template:
    metadata:
      labels:
        app: kindred
    spec:
      automountServiceAccountToken: false
      # They would set variables that begin with KINDRED_, after the service's name.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: kindred
      containers:
        - name: kindred
          image: kindred:0.1.0
          envFrom:
            - secretRef:
                name: kindred
          env:
            - name: TMPDIR
              value: /data
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              memory: 2Gi
          # A start may wait for another replica's migration.
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 60
          # This stays 200 while the database is away, when a restart would only lose the open models.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          # SIGTERM refuses new requests at once, so the service gets time to send them elsewhere first.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: bodies
              mountPath: /data
      volumes:
        # Large request bodies wait here while they are read.
        - name: bodies
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: kindred
spec:
  selector:
    app: kindred
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kindred
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: kindred
