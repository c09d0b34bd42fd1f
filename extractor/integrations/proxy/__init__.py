"""An HTTP proxy in front of the providers. It knows the protocol; what to cut is the gateway's business."""
