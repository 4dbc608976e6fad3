from axes.utils import reset
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import PasswordChangeView, PasswordResetConfirmView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy

from slantlab_annotations.accounts.authentication import actor
from slantlab_annotations.accounts.credentials import ResetTokens
from slantlab_annotations.accounts.models import User


class ChangePassword(SuccessMessageMixin[PasswordChangeForm], PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed, and any API tokens that you had no longer work."


class ResetPassword(SuccessMessageMixin["SetPasswordForm[User]"], PasswordResetConfirmView):
    template_name = "accounts/password.html"
    token_generator = ResetTokens()
    success_url = reverse_lazy("login")
    success_message = "Your password has been changed. Sign in with it."

    def form_valid(self, form: "SetPasswordForm[User]") -> HttpResponse:
        reset(username=form.user.username)  # forgetting a password is how people get locked out
        return super().form_valid(form)


def account(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/account.html", {"tokens": actor(request).tokens.order_by("-id")})
