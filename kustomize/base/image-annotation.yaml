# Makes `images:` change this annotation along with the Job's image, here and in every overlay.
images:
  - path: metadata/annotations/wavegate\/image
  - path: spec/template/metadata/annotations/wavegate\/image
