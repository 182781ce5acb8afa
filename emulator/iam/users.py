"""Gives moto's users a permissions boundary, and keeps their tags when their ARN changes."""

from typing import Any, ClassVar

import xmltodict
from moto.iam.models import User
from moto.iam.responses import IamResponse

from emulator.iam.query_protocol import IAM_NAMESPACE, Reply, result_reply


def set_boundary(user: User, arn: str | None) -> None:
    """Sets or removes a user's boundary, in the attribute where moto's serializer looks for that member."""
    boundary = arn and {"PermissionsBoundaryType": "PermissionsBoundaryPolicy", "PermissionsBoundaryArn": arn}
    user.permissions_boundary = boundary  # type: ignore[attr-defined]


class IamWithUserBoundaries(IamResponse):
    """moto's IAM handlers, with those for a user's boundary added."""

    # As on AWS, ListUsers leaves the boundary out.
    RESPONSE_KEY_PATH_TO_TRANSFORMER: ClassVar = getattr(IamResponse, "RESPONSE_KEY_PATH_TO_TRANSFORMER", {}) | {  # type: ignore[misc]
        "ListUsersResponse.Users.User.PermissionsBoundary": lambda _: None
    }

    def create_user(self) -> Any:
        arn = self._requested_boundary() if self._get_param("PermissionsBoundary") else None
        result = super().create_user()
        set_boundary(self._requested_user(), arn)
        return self._with_boundary_shown(result)

    def get_user(self) -> Any:
        return self._with_boundary_shown(super().get_user())

    def put_user_permissions_boundary(self) -> Reply:
        arn = self._requested_boundary()
        set_boundary(self._requested_user(), arn)
        return result_reply(IAM_NAMESPACE, "PutUserPermissionsBoundary")

    def delete_user_permissions_boundary(self) -> Reply:
        set_boundary(self._requested_user(), None)
        return result_reply(IAM_NAMESPACE, "DeleteUserPermissionsBoundary")

    def update_user(self) -> Any:
        """Renames a user and moves the tags along. moto files them by ARN, and a lost tag could lift a Deny."""
        user, tagger = self._requested_user(), self.backend.tagger
        old_arn, tags = user.arn, tagger.list_tags_for_resource(user.arn)["Tags"]
        result = super().update_user()
        tagger.delete_all_tags_for_resource(old_arn)
        tagger.tag_resource(user.arn, tags)
        return result

    def _requested_user(self) -> User:
        return self.backend.get_user(self._get_param("UserName"))

    def _requested_boundary(self) -> str:
        return self.backend.get_policy(self._get_param("PermissionsBoundary")).arn

    def _with_boundary_shown(self, result: object) -> object:
        """Adds the boundary to a reply about a user that is already XML, as it is in early versions of moto 5.1."""
        if not isinstance(result, str):
            return result
        name = result.partition("<UserName>")[2].partition("</UserName>")[0]
        boundary = getattr(self.backend.users.get(name), "permissions_boundary", None)
        element = xmltodict.unparse({"PermissionsBoundary": boundary}, full_document=False) if boundary else ""
        return result.replace("</User>", f"{element}</User>")
