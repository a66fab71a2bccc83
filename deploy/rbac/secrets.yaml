# Adds Secret changes and Helm's releases. rollscope asks for metadata only, but RBAC cannot grant
# just that: with another tool, the same credentials read every value.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollscope-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
