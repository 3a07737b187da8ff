"""What runs a `Worker`: a Faust app on Kafka, or a thread when there is no broker."""
