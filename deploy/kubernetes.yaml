# Runs cases in 8 shards, as an Indexed Job (Kubernetes 1.33 or later). Supply an image with opkiln on its PATH,
# and a ReadWriteMany claim that has the cases in cases/ and a writable folder reports/.
#
#   kubectl create -f deploy/kubernetes.yaml
#
# Once the Job has ended, merge wherever the volume is mounted. A shard that wrote no report fails the merge.
#
#   opkiln report merge --quiet --html report.html --junit report.xml reports/JOB_NAME-*.json
apiVersion: batch/v1
kind: Job
metadata:
  generateName: opkiln-
spec:
  completionMode: Indexed
  completions: 8 # as in --shard below
  parallelism: 8
  # A lost pod is tried again, and one failed shard does not stop the others.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      - action: FailIndex # a verdict or bad usage, which would only come again
        onExitCodes: { containerName: opkiln, operator: In, values: [1, 2] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: opkiln
          image: opkiln:latest
          command: [opkiln, test]
          args:
            - --quiet
            - --shard=auto/8
            - --run-id=$(JOB_NAME)
            - --json=/data/reports/$(JOB_NAME)-$(JOB_COMPLETION_INDEX).json
            - /data/cases
          env:
            - name: JOB_NAME
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" } }
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { cpu: "2", memory: 4Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: opkiln-data }
