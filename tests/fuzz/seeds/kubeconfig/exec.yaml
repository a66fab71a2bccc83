kind: Config
current-context: c
base: &base
  server: https://[2001:db8::1]:6443/prefix/
  proxy-url: socks5://me:p%40@proxy.test
contexts:
- {name: c, context: {cluster: k, user: u, namespace: 7}}
clusters:
- name: k
  cluster:
    <<: [*base]
    certificate-authority-data: YQ==
    tls-server-name: k.test
    extensions: [{name: client.authentication.k8s.io/exec, extension: {a: yes}}]
users:
- name: u
  user:
    as: me
    as-groups: [a, ~]
    as-user-extra: {a/b: [c]}
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: ./login
      args: [--now]
      env: [{name: A, value: "b"}]
      interactiveMode: Never
