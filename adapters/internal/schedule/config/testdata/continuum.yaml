version: 1
systems:
  - &search
    name: search
    policy: policies/search.pi
    observe: {elastic: {url: "${ES_URL}", index: products}}
  - <<: *search
    name: shop
    observe:
      http: https://shop.example.com/health
      headers: {Authorization: "Bearer ${TOKEN}"}
    stale_after: 15 minutes
    timeout: 5s
    alert_on: flag
  - name: probe
    policy: probe.pi
    observe: {command: [sh, -c, "echo $${HOME}", ""], input: yaml}
    set: {LIMIT: 5}
    stale_after: never
    state: postgres://continuum@db.example.com/governance
  - name: refunds
    policy: refunds.pi
    state: refunds/state.json
notify:
  - webhook: "${ALERT_URL}"
  - webhook: https://hooks.slack.com/services/xxxx
