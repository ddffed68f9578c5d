reviewers:
  - name: "example"
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBVjnRjwU3hWEyDjcAGs/edl1NoW8XuKrdPvOJnVrQuY
