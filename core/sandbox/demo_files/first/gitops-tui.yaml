gitops:
  manifest_projects:
    - {name: shop, id: ./prod, default_namespace: shop}
    - {name: billing, id: ./billing, default_namespace: billing}
    - {name: search, id: ./search, default_namespace: search}
    - {name: gateway, id: ./gateway, default_namespace: gateway}
    - {name: reports, id: ./reports, default_namespace: reports}
