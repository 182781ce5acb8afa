"""The API Gateway endpoint, which passes every request to the `api` function."""

from infra.template.intrinsics import arn_of, ref, regional_arn, resource, sub
from swflet.swf.shapes import Json


def resources() -> Json:
    """Returns the API and the resources that connect it to the function.

    They are separate resources to avoid a cycle: the function needs the API's host name, and the API calls the
    function. The route has no authorizer, because SDKs sign for `swf`, which API Gateway refuses. The function checks
    the signatures.
    """
    api, rate = ref("HttpApi"), ref("RequestsPerSecond")
    return {
        "HttpApi": resource("ApiGatewayV2::Api", Name=sub("swflet-${Stage}"), ProtocolType="HTTP"),
        "HttpIntegration": resource(
            "ApiGatewayV2::Integration",
            ApiId=api,
            IntegrationType="AWS_PROXY",
            IntegrationUri=arn_of("Api"),
            PayloadFormatVersion="2.0",
            TimeoutInMillis=30_000,
        ),
        "HttpRoute": resource(
            "ApiGatewayV2::Route", ApiId=api, RouteKey="POST /", Target=sub("integrations/${HttpIntegration}")
        ),
        "HttpStage": resource(
            "ApiGatewayV2::Stage",
            ApiId=api,
            StageName="$default",
            AutoDeploy=True,
            DefaultRouteSettings={"ThrottlingRateLimit": rate, "ThrottlingBurstLimit": rate},
        )
        | {"DependsOn": ["HttpRoute", "HttpPermission"]},
        "HttpPermission": resource(
            "Lambda::Permission",
            Action="lambda:InvokeFunction",
            FunctionName=ref("Api"),
            Principal="apigateway.amazonaws.com",
            SourceArn=regional_arn("execute-api", "${HttpApi}/*"),
        ),
    }
