"""Expressions and statements, which HLSL and GLSL share. A subclass adds names and declarations."""

from __future__ import annotations

from abc import abstractmethod

from wavec.shading import syntax_tree as tree
from wavec.shading import tokens as tk
from wavec.shading.literals import decode_character, decode_number, decode_string
from wavec.shading.syntax_tree import Attribute, Block, Declaration, Expression, Statement
from wavec.shading.token_stream import TokenStream
from wavec.shading.tokens import Token, precedence
from wavec.support.diagnostics import CompileError, error_at, fatal_at
from wavec.support.limits import MAX_EXPRESSION_DEPTH


class Parser(TokenStream):
    # What a language supplies

    @abstractmethod
    def parse_named(self) -> Expression:
        """A primary expression that starts with a name: a value or a constructor call."""

    @abstractmethod
    def parse_member_name(self) -> tree.Name:
        """What follows a `.`."""

    @abstractmethod
    def parse_parenthesized_type(self) -> tree.TypeName | None:
        """`(type)`, if that is what the current `(` starts."""

    @abstractmethod
    def parse_attributes(self) -> list[Attribute]:
        """Any attributes that stand here."""

    @abstractmethod
    def at_declaration(self) -> bool:
        """Whether the statement that starts here is a declaration."""

    @abstractmethod
    def parse_local_declaration(self, attributes: list[Attribute]) -> list[Declaration]:
        """A declaration in a function, with its `;`."""

    @abstractmethod
    def parse_condition_variable(self) -> tree.Variable:
        """The `type name = value` of a condition."""

    @abstractmethod
    def take_pragmas(self) -> list[Declaration]:
        """The declarations that the directives before the current token amount to."""

    def open_scope(self) -> int:
        """Start a scope of declared names, if the grammar needs them."""
        return 0

    def close_scope(self, scope: int) -> None:
        """End the scope that `open_scope` gave."""

    def parse_number(self) -> Expression:
        return decode_number(self.advance())

    def parse_nested_label(self) -> Statement:
        """A `case` or a `default` that does not stand directly in a switch."""
        token = self.token
        raise error_at(token, f"'{token.text}' labels are supported only directly in a switch")

    # Expressions

    def parse_expression(self) -> Expression:
        expression = self.parse_assignment()
        while self.token.kind == tk.COMMA:
            comma = self.advance()
            expression = _bounded(tree.Binary(comma, ",", expression, self.parse_assignment()))
        return expression

    def parse_assignment(self, in_angles: bool = False) -> Expression:
        """An expression with no comma. In angle brackets, `>` ends it."""
        operand = self._parse_binary(1, in_angles)
        if self.token.kind in (tk.QUESTION, tk.ASSIGN, tk.COMPOUND_ASSIGN):
            operand = self._parse_right_associative(operand, in_angles)
        return _bounded(operand)

    def _parse_right_associative(self, operand: Expression, in_angles: bool) -> Expression:
        """A chain of `=` and `?:`, with no recursion, since generated ones are long."""
        links: list[tuple[Token, Expression, Expression | None]] = []
        while self.token.kind in (tk.QUESTION, tk.ASSIGN, tk.COMPOUND_ASSIGN):
            operator = self.advance()
            middle: Expression | None = None
            if operator.kind == tk.QUESTION:
                self.enter()
                middle = self.parse_expression()
                self.leave()
                self.expect(tk.COLON, "':'")
            links.append((operator, operand, middle))
            operand = self._parse_binary(1, in_angles)
        while links:
            operator, left, middle = links.pop()
            if middle is None:
                operand = _bounded(tree.Assignment(operator, operator.text[:-1], left, operand))
            else:
                operand = _bounded(tree.Conditional(operator, left, middle, operand))
        return operand

    def _parse_binary(self, loosest: int, in_angles: bool) -> Expression:
        left = self._parse_unary()
        while True:
            operator = self.token
            level = precedence(operator.kind)
            if level < loosest or (in_angles and operator.kind in (tk.GREATER, tk.SHIFT_RIGHT)):
                return left
            self.advance()
            right = self._parse_binary(level + 1, in_angles)
            left = _bounded(tree.Binary(operator, operator.text, left, right))

    def _parse_unary(self) -> Expression:
        token = self.token
        kind = token.kind
        if kind == tk.IDENTIFIER:
            return self._parse_postfix(self.parse_named())
        if kind == tk.LEFT_PAREN:
            type = self.parse_parenthesized_type()
            if type is not None:
                return tree.Cast(token, type, self._parse_operand())
        elif kind in (tk.ADD, tk.NOT, tk.TILDE):
            self.advance()
            return tree.Unary(token, token.text, self._parse_operand())
        elif kind == tk.INCREMENT:
            self.advance()
            return tree.Increment(token, token.text[0], self._parse_operand(), False)
        elif kind == tk.SIZEOF:
            self.advance()
            type = self.parse_parenthesized_type() if self.token.kind == tk.LEFT_PAREN else None
            return tree.SizeOf(token, self._parse_operand() if type is None else type)
        return self._parse_postfix(self._parse_primary())

    def _parse_operand(self) -> Expression:
        self.enter()
        operand = self._parse_unary()
        self.leave()
        return operand

    def _parse_primary(self) -> Expression:
        kind = self.token.kind
        if kind == tk.NUMBER:
            return self.parse_number()
        if kind == tk.LEFT_PAREN:
            return self.parse_enclosed(tk.RIGHT_PAREN, "')'")
        if kind == tk.BOOLEAN:
            token = self.advance()
            return tree.BoolLiteral(token, token.text == "true")
        if kind == tk.STRING:
            return self.parse_string()
        if kind == tk.CHARACTER:
            return decode_character(self.advance())
        if kind == tk.THIS:
            return tree.This(self.advance(), 0)
        if kind == tk.SCOPE:
            return self.parse_named()
        raise self.expected("expression")

    def parse_enclosed(self, closer: int, description: str) -> Expression:
        """The expression in the bracket that opens here."""
        self.advance()
        self.enter()
        expression = self.parse_expression()
        self.leave()
        self.expect(closer, description)
        return expression

    def parse_string(self) -> tree.StringLiteral:
        first = self.expect(tk.STRING, "string literal")
        parts = [decode_string(first)]
        while self.token.kind == tk.STRING:
            parts.append(decode_string(self.advance()))
        return tree.StringLiteral(first, "".join(parts))

    def _parse_postfix(self, operand: Expression) -> Expression:
        while True:
            token = self.token
            kind = token.kind
            if kind == tk.DOT:
                self.advance()
                name = self.parse_member_name()
                operand = tree.Member(name.location, operand, name)
            elif kind == tk.LEFT_PAREN:
                operand = tree.Call(operand.location, operand, self.parse_arguments())
            elif kind == tk.LEFT_BRACKET:
                operand = tree.Index(token, operand, self.parse_enclosed(tk.RIGHT_BRACKET, "']'"))
            elif kind == tk.INCREMENT:
                self.advance()
                operand = tree.Increment(token, token.text[0], operand, True)
            else:
                return operand
            _bounded(operand)

    def parse_arguments(self) -> list[Expression]:
        self.expect(tk.LEFT_PAREN, "'('")
        arguments: list[Expression] = []
        if self.token.kind != tk.RIGHT_PAREN:
            self.enter()
            arguments.append(self.parse_assignment())
            while self.accept(tk.COMMA):
                arguments.append(self.parse_assignment())
            self.leave()
        self.expect(tk.RIGHT_PAREN, "')'")
        return arguments

    def parse_initializer(self) -> Expression:
        if self.token.kind != tk.LEFT_BRACE:
            return self.parse_assignment()
        brace = self.advance()
        items: list[Expression] = []
        self.enter()
        while self.token.kind != tk.RIGHT_BRACE:
            items.append(self.parse_initializer())
            if not self.accept(tk.COMMA):
                break
        self.leave()
        self.expect(tk.RIGHT_BRACE, "'}'")
        return tree.InitializerList(brace, items)

    def parse_dimensions(self) -> list[Expression | None]:
        """Any `[size]` and `[]` that stand here. `[[` starts an attribute instead."""
        dimensions: list[Expression | None] = []
        nesting = self.nesting
        while self.token.kind == tk.LEFT_BRACKET and self.peek().kind != tk.LEFT_BRACKET:
            if self.peek().kind == tk.RIGHT_BRACKET:
                self.advance()
                self.advance()
                dimensions.append(None)
            else:
                dimensions.append(self.parse_enclosed(tk.RIGHT_BRACKET, "']'"))
            self.enter()  # each dimension nests the type
        self.nesting = nesting
        return dimensions

    # Statements

    def parse_block(self) -> Block:
        brace = self.expect(tk.LEFT_BRACE, "'{'")
        statements: list[Statement] = []
        self.enter()
        scope = self.open_scope()
        while self.token.kind not in (tk.RIGHT_BRACE, tk.END):
            self._parse_statement_or_recover(statements)
        self.close_scope(scope)
        self.leave()
        return Block(brace, statements, self.expect(tk.RIGHT_BRACE, "'}'"))

    def _parse_statement_or_recover(self, statements: list[Statement]) -> None:
        start = self.position
        nesting = self.nesting
        try:
            if self.has_directive():
                statements.extend(self.take_pragmas())
            self._parse_statement(statements)
        except CompileError as error:
            self.recover(error, start, nesting)

    def _parse_statement(self, statements: list[Statement]) -> None:
        attributes = self.parse_attributes()
        kind = self.token.kind
        if kind == tk.IF:
            statements.append(self._parse_if(attributes))
        elif kind in (tk.FOR, tk.WHILE):
            statements.append(self._parse_loop(attributes))
        elif kind == tk.DO:
            statements.append(self._parse_do(attributes))
        elif kind == tk.SWITCH:
            statements.append(self._parse_switch(attributes))
        elif kind == tk.LEFT_BRACE:
            statements.append(self.parse_block())
        elif kind in (tk.RETURN, tk.BREAK, tk.CONTINUE, tk.DISCARD):
            statements.append(self._parse_jump())
        elif kind in (tk.CASE, tk.DEFAULT):
            statements.append(self.parse_nested_label())
        else:
            self._parse_simple_statement(attributes, statements)

    def _parse_simple_statement(
        self, attributes: list[Attribute], statements: list[Statement]
    ) -> None:
        token = self.token
        if self.at_declaration():
            statements.extend(self.parse_local_declaration(attributes))
        elif not self.accept(tk.SEMICOLON):
            statements.append(tree.ExpressionStatement(token, self.parse_expression()))
            self.expect_semicolon("expression")

    def _parse_jump(self) -> Statement:
        keyword = self.advance()
        statement: Statement
        if keyword.kind == tk.RETURN:
            has_value = self.token.kind != tk.SEMICOLON
            statement = tree.Return(keyword, self.parse_expression() if has_value else None)
        elif keyword.kind == tk.BREAK:
            statement = tree.Break(keyword)
        elif keyword.kind == tk.CONTINUE:
            statement = tree.Continue(keyword)
        else:
            statement = tree.Discard(keyword)
        self.expect_semicolon(keyword.text + " statement")
        return statement

    def _parse_body(self) -> Block:
        """The statement that another one controls, as a block."""
        first = self.token
        if first.kind == tk.LEFT_BRACE:
            return self.parse_block()
        statements: list[Statement] = []
        self.enter()
        scope = self.open_scope()
        self._parse_statement(statements)
        self.close_scope(scope)
        self.leave()
        return Block(first, statements, self.tokens[self.position - 1])

    def _parse_condition(self, declared: list[Statement]) -> Expression:
        """A condition. If it declares a variable, that is added to `declared`."""
        if not self.at_declaration():
            return self.parse_expression()
        variable = self.parse_condition_variable()
        declared.append(variable)
        return tree.Name(variable.location, variable.name)

    def _parse_head(self, declared: list[Statement]) -> Expression:
        """The `(condition)` after a keyword."""
        self.expect(tk.LEFT_PAREN, "'(' before the condition")
        condition = self._parse_condition(declared)
        self.expect(tk.RIGHT_PAREN, "')'")
        return condition

    def _parse_if(self, attributes: list[Attribute]) -> Statement:
        outermost = chain = tree.If(self.token, [], None)
        nesting = self.nesting
        while True:
            keyword = self.advance()
            declared: list[Statement] = []
            condition = self._parse_head(declared)
            if declared:  # the rest of the chain is in the variable's scope
                self.enter()
                rest = tree.If(keyword, [], None)
                chain.otherwise = Block(keyword, [*declared, rest], keyword)
                chain = rest
            chain.arms.append(tree.Arm(keyword, attributes, condition, self._parse_body()))
            if not self.accept(tk.ELSE):
                break
            if self.tokens[self.after_brackets(self.position)].kind != tk.IF:
                chain.otherwise = self._parse_body()
                break
            attributes = self.parse_attributes()
        self.nesting = nesting
        return outermost if outermost.arms or outermost.otherwise is None else outermost.otherwise

    def after_brackets(self, at: int) -> int:
        """The position after any `[...]` that start at this one."""
        depth = 0
        while (kind := self.tokens[at].kind) != tk.END and (depth or kind == tk.LEFT_BRACKET):
            depth += 1 if kind == tk.LEFT_BRACKET else -1 if kind == tk.RIGHT_BRACKET else 0
            at += 1
        return at

    def _parse_loop(self, attributes: list[Attribute]) -> Statement:
        keyword = self.advance()
        setup: list[Statement] = []
        declared: list[Statement] = []
        condition: Expression | None = None
        step: Expression | None = None
        scope = self.open_scope()
        if keyword.kind == tk.WHILE:
            condition = self._parse_head(declared)
        else:
            self.expect(tk.LEFT_PAREN, "'(' after 'for'")
            self._parse_simple_statement([], setup)
            if self.token.kind != tk.SEMICOLON:
                condition = self._parse_condition(declared)
            self.expect(tk.SEMICOLON, "';' in 'for' statement specifier")
            if self.token.kind != tk.RIGHT_PAREN:
                step = self.parse_expression()
            self.expect(tk.RIGHT_PAREN, "')'")
        body = self._parse_body()
        self.close_scope(scope)
        if declared and condition is not None:
            if step is not None:
                raise error_at(
                    condition.location,
                    "a declaration in the condition of a 'for' with a step is not supported",
                )
            leave = Block(keyword, [tree.Break(keyword)], keyword)
            test = tree.If(keyword, [tree.Arm(keyword, [], condition, body)], leave)
            body = Block(keyword, [*declared, test], body.end)
            condition = None
        return tree.Loop(keyword, attributes, setup, condition, step, body, True)

    def _parse_do(self, attributes: list[Attribute]) -> Statement:
        keyword = self.advance()
        body = self._parse_body()
        self.expect(tk.WHILE, "'while' in do/while loop")
        if self.token.kind != tk.LEFT_PAREN:
            raise self.expected("'(' after 'while'")
        condition = self.parse_enclosed(tk.RIGHT_PAREN, "')'")
        self.expect_semicolon("do/while statement")
        return tree.Loop(keyword, attributes, [], condition, None, body, False)

    def _parse_switch(self, attributes: list[Attribute]) -> Statement:
        keyword = self.advance()
        declared: list[Statement] = []
        self.enter()
        scope = self.open_scope()
        switch = tree.Switch(keyword, attributes, self._parse_head(declared), [])
        cases = switch.cases
        is_braced = self.accept(tk.LEFT_BRACE)
        while self.token.kind not in (tk.RIGHT_BRACE, tk.END):
            is_label = self.token.kind in (tk.CASE, tk.DEFAULT)
            if not cases or (is_label and cases[-1].statements):
                cases.append(tree.Case(self.token))
            if is_label:
                self.parse_label(cases)
                continue
            self._parse_statement_or_recover(cases[-1].statements)
            if not is_braced:
                break
        self.close_scope(scope)
        self.leave()
        end = self.expect(tk.RIGHT_BRACE, "'}'") if is_braced else keyword
        return Block(keyword, [*declared, switch], end) if declared else switch

    def parse_label(self, cases: list[tree.Case]) -> None:
        """Add the label that stands here to the last of the cases."""
        label = self.advance()
        if label.kind == tk.CASE:
            cases[-1].values.append(self.parse_assignment())
        else:
            if any(case.is_default for case in cases):
                self.diagnostics.error(label, "multiple default labels in one switch")
            cases[-1].is_default = True
        self.expect(tk.COLON, f"':' after '{label.text}'")


def _bounded(expression: Expression) -> Expression:
    if expression.depth > MAX_EXPRESSION_DEPTH:
        raise fatal_at(
            expression.location, f"expression is deeper than {MAX_EXPRESSION_DEPTH} levels"
        )
    return expression
