repo:
  namespace: tarc
  api: v2.0
