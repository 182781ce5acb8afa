"""A small stand-in for CloudFormation, Lambda and API Gateway, which runs the built zip as its template says."""
