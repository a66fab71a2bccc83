current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {server: "https://k.test", disable-compression: !!bool "true"}}]
users: [{name: u, user: {token: !!binary dA==, as: !!null ""}}]
