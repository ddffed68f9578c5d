reviewers:
  - name: "example key"
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIETlUQtnuN97cGF42rLZw3RLXIlpxfnWZTQZfHfsXXng
