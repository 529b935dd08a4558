# What continuum run checks once, and continuum watch until it is stopped.
systems:
  - name: shop
    policy: health.pi
    entity: Service
    # Or {http: "https://shop.example.com/health"}, or {command: [./report.sh]}.
    observe: {file: health.json}
    # Nothing rewrites the sample report. Remove this once yours is live, to hear when it stops.
    stale_after: never

# To be told when a system changes state:
# notify:
#   - webhook: "${ALERT_URL}"
